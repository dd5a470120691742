"""Many animals in many photos and clips: find heads, follow them, name them or group them."""
