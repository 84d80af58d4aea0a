public final class Canvas {}
public struct Sprite {
  public var canvas: Canvas
  public var layer: Int
}
