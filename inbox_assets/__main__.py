from inbox_assets.cli import main

main(prog_name="inbox-assets")
