"""All that a picture of a fit shows, worked out, so that drawing computes no statistics."""
