defaults: [file, _self_]
name: iris
description: three species of iris, from four measurements of 150 flowers
