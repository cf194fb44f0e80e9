"""The published identification systems and the service's own, behind one interface."""
