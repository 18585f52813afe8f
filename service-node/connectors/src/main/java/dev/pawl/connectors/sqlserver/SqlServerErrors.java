package dev.pawl.connectors.sqlserver;

import com.google.common.base.Throwables;
import com.google.common.collect.Range;
import dev.pawl.spi.database.Dialect;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.Set;

/** What SQL Server's error numbers mean for a load. The driver has a standard SQL state for only six of them. */
final class SqlServerErrors {
    static final int LOCK_TIMEOUT = 1222;

    /** A deadlock, a lock or memory that was not had, and conflicts of snapshots. */
    private static final Set<Integer> CONFLICT =
            Set.of(1204, 1205, LOCK_TIMEOUT, 8645, 8651, 3960, 41_301, 41_302, 41_305, 41_325);

    /** Killed, paused or stopping; and a database that is recovering, offline, or a replica that is not the primary. */
    private static final Set<Integer> FAILOVER =
            Set.of(596, 921, 922, 927, 942, 952, 976, 978, 983, 3906, 6005, 17_142, 18_401);

    /** Those for which the driver itself would try a login again. Most are Azure's. */
    private static final Set<Integer> LOGIN = Set.of(
            64, 233, 4060, 4221, 10_053, 10_054, 10_928, 10_929, 40_020, 40_143, 40_166, 40_197, 40_501, 40_540, 40_613,
            42_108, 42_109, 49_918, 49_919, 49_920);

    /** Overflows, failed conversions, and a division by zero in a computed column. */
    private static final Set<Integer> BAD_VALUE =
            Set.of(220, 232, 241, 242, 244, 245, 248, 295, 296, 298, 517, 8114, 8115, 8134, 8169, 13_609);

    /** Too long for its column, its row or its index. */
    private static final Set<Integer> TOO_LONG = Set.of(2628, 8152, 511, 1946);

    /** Against a constraint, a view's check or a policy; and rolled back by a trigger. */
    private static final Set<Integer> FORBIDDEN = Set.of(515, 547, 2601, 2627, 550, 33_504, 3609);

    private static final Range<Integer> BAD_XML = Range.closed(9400, 9467);
    private static final int FIRST_OF_USERS = 50_000;
    private static final int IDENTITY_UPDATED = 8102;
    private static final int NOT_THE_OWNER = 1088;

    private SqlServerErrors() {}

    static boolean isTransient(SQLException e) {
        int code = e.getErrorCode();
        return CONFLICT.contains(code) || FAILOVER.contains(code) || LOGIN.contains(code);
    }

    /** The driver reports it as a lost connection, though no wait would mend it. */
    static boolean isUntrusted(SQLException e) {
        return Throwables.getCausalChain(e).stream().anyMatch(CertificateException.class::isInstance);
    }

    static boolean isAboutRow(SQLException e) {
        int code = e.getErrorCode();
        boolean raisedByTrigger = code >= FIRST_OF_USERS && Dialect.hasState(e, "S");
        return BAD_VALUE.contains(code)
                || TOO_LONG.contains(code)
                || FORBIDDEN.contains(code)
                || BAD_XML.contains(code)
                || raisedByTrigger;
    }

    /** To follow the server's message; empty for most. */
    static String advice(SQLException e) {
        return switch (e.getErrorCode()) {
            case IDENTITY_UPDATED -> " Leave it out of the target's sql, or make it part of key";
            case NOT_THE_OWNER -> " To give values to an identity column, the user needs ALTER on its table";
            default -> "";
        };
    }
}
