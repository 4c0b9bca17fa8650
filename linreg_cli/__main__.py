from linreg_cli.cli.main import run

run()
