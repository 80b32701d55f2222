from poisson_bandits.cli import main

main(prog_name="poisson-bandits")
