from esknn.cli import main

main(prog_name="esknn")
