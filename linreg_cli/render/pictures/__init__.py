"""A scene becomes charts, which `figure` draws into a file and `text` in the terminal."""
