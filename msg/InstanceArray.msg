# The glass objects of one frame, best score first.

# The source image's stamp.
std_msgs/Header header
Instance[] instances
# The values in the `labels` image that mean flat glass.
uint8[] surface_labels
