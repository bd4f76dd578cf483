"""The room: personas who talk without end. Nothing here touches the browser."""
