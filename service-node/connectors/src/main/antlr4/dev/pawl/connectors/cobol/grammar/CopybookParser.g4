parser grammar CopybookParser;

options { tokenVocab = CopybookLexer; }

copybook : entry* EOF;

entry : level=INTEGER name=NAME? clause* PERIOD+;

clause
    : REDEFINES NAME                                                                        # redefines
    | PICTURE SYMBOLS                                                                       # picture
    | (USAGE IS?)? STORAGE                                                                  # usage
    | (SIGN IS?)? (LEADING | TRAILING) (SEPARATE CHARACTER?)?                               # sign
    | OCCURS counts+=INTEGER (TO counts+=INTEGER)? TIMES? (DEPENDING ON? reference)?        # occurs
    | SYNC SIDE?                                                                            # sync
    | (ASCENDING KEY? IS? | INDEXED BY?) reference+                                         # ignored
    | (VALUE IS? | WHEN NAME? TO?) (TEXT | NUMBER | INTEGER | FIGURATIVE | THRU | IS)+      # ignored
    | RENAMES reference (THRU reference)?                                                   # ignored
    | BLANK WHEN? FIGURATIVE                                                                # ignored
    | IS? NO_MATTER SIDE?                                                                   # ignored
    ;

reference : NAME (OF NAME)*;
