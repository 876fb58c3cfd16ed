uint8 JOINT=0
uint8 OBJECT=1

uint8 kind
string name    # A joint, a limb, a gesture, an object class, "embedding", or a phrase that fits the look.
float32 share  # Its part of what speaks for the label, 0 to 1.
