module adapter

go 1.21

require hapax v0.0.0

replace hapax => ../../go
