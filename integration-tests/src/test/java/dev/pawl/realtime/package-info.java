/** Real-time sessions in real runner processes, against a real broker and real databases. */
package dev.pawl.realtime;
