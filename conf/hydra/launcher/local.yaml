# Small jobs run side by side on this machine. `basic` runs all jobs in turn.
_target_: hydra_plugins.dtexp_launcher.LocalLauncher
