name: root_gini
