# One glass object.

# On `instances`, its value in the `instance_ids` image. On `objects`, an id that lasts.
uint32 id
# Its value in the `instance_ids` image of the same stamp.
uint16 mask_id
string label
float32 score
# In the source image's pixels.
sensor_msgs/RegionOfInterest box

# The rest is filled on `objects` only, in the frame of the array's header.

uint8 UNKNOWN=0
uint8 UPRIGHT=1
uint8 LYING=2
uint8 posture
# The object's middle. Its z axis is the object's own axis.
geometry_msgs/Pose pose
# Metres: the diameter in x and y, the length in z.
geometry_msgs/Vector3 size
# The image's edge cuts the object off, so pose and size describe only a part of it.
bool cut_off
