"""The HTTP front: the app, who may call what, the routes and the web page."""
