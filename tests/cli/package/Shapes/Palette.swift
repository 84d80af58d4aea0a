public struct Color { public var red: Int, green: Int }
