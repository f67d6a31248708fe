package api

func tuningRoutes() []route { return nil }
