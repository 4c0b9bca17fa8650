"""The command line. Commands import their jobs late, so that --help loads no pandas."""
