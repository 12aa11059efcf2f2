TREE = """label,parent,rank,aphia_id,synonyms,group: morphotype
Echinodermata,,phylum,1806,,
Ophiuroidea,Echinodermata,class,123084,brittle star,star-like
Ophiura sarsii,Ophiuroidea,species,,Ophioglypha sarsii,
Gorgonocephalus,Ophiuroidea,genus,,,bush-like
Asteroidea,Echinodermata,class,,sea star,star-like
Holothuroidea,Echinodermata,class,,sea cucumber,worm-like
litter,,,,,
"""
