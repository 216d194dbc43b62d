#include "common/query/functions/sphere.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace livegrid::sphere {
namespace {

constexpr double kRadius = 6'371'008.8;
constexpr double kDegree = std::numbers::pi / 180;

double Haversine(double degrees) {
  const double sine = std::sin(degrees * kDegree / 2);
  return sine * sine;
}

}  // namespace

double Distance(Point a, Point b) {
  const double haversine = Haversine(a.latitude - b.latitude) +
                           (std::cos(a.latitude * kDegree) * std::cos(b.latitude * kDegree) *
                            Haversine(a.longitude - b.longitude));
  return 2 * kRadius * std::asin(std::sqrt(std::min(haversine, 1.0)));
}

std::vector<Box> BoxesAround(Point centre, double radius) {
  // Rounding is worst between opposite points, where it comes to a few decimetres.
  constexpr double kSlack = 1;
  const double reach = (std::max(radius, 0.0) + kSlack) / kRadius / kDegree;
  const double south = std::max(centre.latitude - reach, -90.0);
  const double north = std::min(centre.latitude + reach, 90.0);
  if (south == -90 || north == 90) return {{{south, -180}, {north, 180}}};

  // The circle is widest where meridians touch it, which is not at its centre's latitude.
  const double sine = std::sin(reach * kDegree) / std::cos(centre.latitude * kDegree);
  const double spread = std::asin(std::min(sine, 1.0)) / kDegree;
  const double west = centre.longitude - spread;
  const double east = centre.longitude + spread;
  std::vector<Box> boxes = {{{south, std::max(west, -180.0)}, {north, std::min(east, 180.0)}}};
  if (west <= -180) boxes.push_back({{south, west + 360}, {north, 180}});
  if (east >= 180) boxes.push_back({{south, -180}, {north, east - 360}});
  return boxes;
}

}  // namespace livegrid::sphere
