module hapax

go 1.21
