package api

func modelRoutes() []route { return nil }
