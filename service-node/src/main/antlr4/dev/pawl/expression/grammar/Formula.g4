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
NAME: [\p{L}_] (PART | '$')*;

COMMENT: ('--' | '//') ~[\r\n]* -> skip;
SPACE: [ \t\r\n\u00A0]+ -> skip;
// Left to the parser, so that every mistake is reported in one way.
OTHER: .;

fragment PART: [\p{L}0-9_#@];
