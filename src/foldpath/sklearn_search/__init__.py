"""`PathSearchCV`: the interface of `GridSearchCV` over the engine."""
