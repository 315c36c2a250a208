from tenet.cli import main

main(prog_name="tenet")
