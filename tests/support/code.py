"""A small C++ project with two folders that have nothing to do with each other."""

PROJECT = {
    "geo/shape.h": """\
namespace geo {
// Something that can be drawn.
class Shape {
 public:
  int id() const { return id_; }
  // Fits it into the frame.
  int Scale(int factor);
  int id_;
};
class Circle : public Shape {
 public:
  int Area(int radius);
};
}
""",
    "geo/shape.cc": """\
#include "shape.h"
namespace geo {
int Clamp(int value) {
  if (value > 100) return 100;
  return value < 0 ? 0 : value;
}
int Shape::Scale(int factor) {
  int scaled = Clamp(factor * 2);
  return scaled + 1;
}
int Circle::Area(int radius) {
  int scaled = Scale(radius);
  return 3 * scaled * scaled;
}
}
""",
    "geo/main.cc": """\
#include "shape.h"
int main() {
  geo::Circle circle;
  return circle.Area(2) - 12;
}
""",
    "text/pad.cc": """\
// Pads text for printing.

#include <string>
int Pad(int width) {
  while (width % 8) width++;
  return width;
}
""",
    "text/README.md": "# Text\n\nHelpers that lay out text in columns.\n\n## Padding\n\nTo tab stops.\n",
}


def write_project(world):
    for path, text in PROJECT.items():
        world.write(path, text)


def edit(world, path, old, new):
    text = (world.root / path).read_text()
    assert old in text
    world.write(path, text.replace(old, new))
