from slf_app.cli import main

main(prog_name="slf")
