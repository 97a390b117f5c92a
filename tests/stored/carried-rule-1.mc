[M2] (glife, 3 cells)
#R Spark
#X -1 2 5 2
#@ @RULE Spark
#@ A spark runs east along a track, and leaves ash.
#@ @TABLE
#@ n_states:4
#@ neighborhood:vonNeumann
#@ symmetries:none
#@ var a={0,1,2,3}
#@ var b={a}
#@ var c={a}
#@ var d={a}
#@ 1,a,b,c,2,2  # Track beside a spark.
#@ 2,a,b,c,d,3
#@ @COLORS
#@ 1 10 200 30 track
#@ 2 255 0 0
#@ @NAMES
#@ 2 spark
1 0 0 1 0
1 0 0 2 1
2 2 1 0 0
3 3 0 0 0
4 4 0 0 0
5 5 0 0 0
6 6 0 0 0
7 0 0 0 7
