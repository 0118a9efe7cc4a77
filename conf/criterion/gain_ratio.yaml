# Information gain over split information.
name: gain_ratio
