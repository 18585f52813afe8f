// The words of COBOL's data descriptions. Sequence numbers and comment lines are gone before it reads them.
lexer grammar CopybookLexer;

options { caseInsensitive = true; }

PICTURE : 'PIC' 'TURE'? ([ \t\n]+ 'IS' [ \t\n])? -> pushMode(AFTER_PICTURE);
ASCENDING : 'ASCENDING' | 'DESCENDING';
BLANK : 'BLANK';
BY : 'BY';
CHARACTER : 'CHARACTER';
DEPENDING : 'DEPENDING';
INDEXED : 'INDEXED';
IS : 'IS' | 'ARE';
KEY : 'KEY';
LEADING : 'LEADING';
OCCURS : 'OCCURS';
OF : 'OF' | 'IN';
ON : 'ON';
REDEFINES : 'REDEFINES';
RENAMES : 'RENAMES';
SEPARATE : 'SEPARATE';
SIDE : 'LEFT' | 'RIGHT';
SIGN : 'SIGN';
SYNC : 'SYNC' 'HRONIZED'?;
THRU : 'THRU' | 'THROUGH';
TIMES : 'TIMES';
TO : 'TO';
TRAILING : 'TRAILING';
USAGE : 'USAGE';
VALUE : 'VALUE' 'S'?;
WHEN : 'WHEN';
NO_MATTER : 'JUST' 'IFIED'? | 'GLOBAL' | 'EXTERNAL';
STORAGE : 'DISPLAY' | 'NATIONAL' | 'BINARY' | 'PACKED-DECIMAL' | 'COMP' 'UTATIONAL'? ('-' [1-6X])?;
FIGURATIVE : 'ZERO' ('S' | 'ES')? | ('SPACE' | 'HIGH-VALUE' | 'LOW-VALUE' | 'QUOTE' | 'NULL') 'S'? | 'ALL' | 'FALSE';
LISTING : ('EJECT' | 'SKIP' [1-3]) '.'? -> skip;

INTEGER : [0-9]+;
NUMBER : [+-]? [0-9]* [.,]? [0-9]+;
TEXT : [XNZ]? ('\'' (~['\n] | '\'\'')* '\'' | '"' (~["\n] | '""')* '"');
NAME : [\p{L}0-9_:#@$] [\p{L}0-9_:#@$-]*;
PERIOD : '.';
COMMENT : '*>' ~'\n'* -> skip;
SPACE : [ \t\n,;\u001A]+ -> skip;

mode AFTER_PICTURE;

// A period or comma before a blank ends the clause, and is not part of the picture.
SYMBOLS : ~[ \t\n]* ~[ \t\n.,;] -> popMode;
GAP : [ \t\n]+ -> skip;
