// The Earth as a sphere of its mean radius. Angles are in degrees, and lengths in metres.
#pragma once

#include <vector>

namespace livegrid::sphere {

struct Point {
  double latitude = 0;
  double longitude = 0;

  bool valid() const {
    return latitude >= -90 && latitude <= 90 && longitude >= -180 && longitude <= 180;
  }
};

// Both corners are inside.
struct Box {
  Point low;
  Point high;
};

// Along the great circle.
double Distance(Point a, Point b);

// One box, or two across the antimeridian, with every point whose Distance from `centre` is at most
// `radius`, rounding included.
std::vector<Box> BoxesAround(Point centre, double radius);

}  // namespace livegrid::sphere
