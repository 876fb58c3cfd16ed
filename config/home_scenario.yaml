# The first paper's home scenario: har train DATA --config config/home_scenario.yaml -o home.npz
# Its wine bottle, glass, fridge, bowl and spoon, under the detector's names.
objects: [bottle, wine_glass, refrigerator, bowl, spoon]
# As in the paper's Fig. 7 and 8: joints from the torso, and one probability for each object.
features: paper-probabilities
