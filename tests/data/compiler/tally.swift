protocol Shape { func area() -> Double }

struct Circle: Shape {
  var radius: Double
  func area() -> Double { 3.25 * radius * radius }
}

final class Tally {
  var total = 0.0
  func add(_ shape: any Shape) { total += shape.area() }
}

let unit = Circle(radius: 1)

func sum(_ shapes: [any Shape]) -> Double {
  let tally = Tally()
  var größe = 0
  for shape in shapes { tally.add(shape); größe &+= 1 }
  return größe == 0 ? 0 : tally.total
}
