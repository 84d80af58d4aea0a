import Shapes
func duplicate(_ slot: inout Slot, into other: inout Slot) { other = slot }
func keep(_ slot: Slot) -> (Slot, Slot) { (slot, slot) }
