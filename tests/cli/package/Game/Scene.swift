import Shapes
struct Slot { var sprite: Sprite; var color: Color }
