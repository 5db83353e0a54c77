signatures: []
