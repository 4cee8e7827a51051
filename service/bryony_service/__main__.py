from bryony_service.cli import main

main(prog_name="bryony")
