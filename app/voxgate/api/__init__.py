"""HTTP: the application, its routes, the key check, overload control, problem answers and the console."""
