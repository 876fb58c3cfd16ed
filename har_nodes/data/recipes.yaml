# Copy this file, edit it, and pass it as `recipes:=FILE` or `--recipes FILE`. See docs/recipes.md.
version: 1

recipes:
  coffee:
    ingredients: [coffee]
    tools: [cup]
    substitutes:
      cup: [glass]
    optional: [milk, sugar, spoon]
    duration: 45 s

  juice:
    ingredients: [juice]
    tools: [glass]
    optional: [plate]
    duration: 45 s

  cereal:
    ingredients: [cereal, milk]
    tools: [bowl, spoon]
    duration: 45 s

  chocolate:
    ingredients: [chocolate, milk]
    tools: [cup, spoon]
    substitutes:
      cup: [glass]
    duration: 45 s
