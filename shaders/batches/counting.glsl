// How the populations of a batch of boards are added up. batches/step.frag explains groups.
//
// A board's cells, in reading order, are cut into *segments* that are short enough to count in a
// byte. A group's sums for one segment take 8 texels of a list. In texel n, byte b of word w is for
// the board of bit 8b + n of that word.
#include "list.glsl"

const int SEGMENT_CELLS = 255;

uniform int groups, segments;
