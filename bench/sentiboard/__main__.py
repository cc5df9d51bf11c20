from sentiboard.cli import main

main(prog_name="sentiboard")
