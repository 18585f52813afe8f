// PowerCenter's expression language, as workflows and imported mappings both use it.
grammar Formula;

options { caseInsensitive = true; }

whole: term EOF;

// Tightest first. NOT binds like a sign, so NOT a = b is (NOT a) = b.
term
    : '(' term ')'                                           # group
    | operator=('+' | '-' | 'NOT') term                      # unary
    | term operator=('*' | '/' | '%') term                   # binary
    | term operator=('+' | '-') term                         # binary
    | term operator='||' term                                # binary
    | term operator=('<' | '<=' | '>' | '>=') term           # binary
    | term operator=('=' | '<>' | '!=' | '^=') term          # binary
    | term operator='AND' term                               # binary
    | term operator='OR' term                                # binary
    | EXTERNAL arguments?                                    # external
    | NAME arguments?                                        # named
    | token=(NUMBER | STRING | VARIABLE | DOLLAR_NAME)       # atom
    ;

arguments: '(' (star='*' | term (',' term)*)? ')';

NUMBER: ([0-9]+ ('.' [0-9]*)? | '.' [0-9]+) ('E' [+-]? [0-9]+)?;
STRING: '\'' ~'\''* '\'';
VARIABLE: '$$' PART+;
// A task's name may have hyphens, where a field follows to show that they are no minus signs.
DOLLAR_NAME: '$' (PART+ | (PART (PART | '-')* '.')+ [A-Z] PART*);
EXTERNAL: ':' [A-Z]+ ('.' PART+)+;
NAME: ([A-Z_] | FOREIGN) (PART | '$')*;

COMMENT: ('--' | '//') ~[\r\n]* -> skip;
SPACE: [ \t\r\n\u00A0]+ -> skip;
// Left to the parser, so that every mistake is reported in one way.
OTHER: .;

fragment PART: [A-Z0-9_#@] | FOREIGN;
// Not only letters: a port that was named after a file's header may start with the bytes of a byte-order mark.
fragment FOREIGN: ~[\u0000-\u00A0];
