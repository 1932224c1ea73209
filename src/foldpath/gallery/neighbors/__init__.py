"""Classification by nearest neighbours and by trees."""
