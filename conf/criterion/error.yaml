# Share of rows outside the largest class.
name: error
