"""How the bundled model is made from public photos and recorded skeletons."""
