/** Objects in S3 buckets. */
@NullMarked
package dev.pawl.connectors.s3;

import org.jspecify.annotations.NullMarked;
