import assert from "node:assert/strict";
import test from "node:test";

import { isTimeDependent, onlyTimeChanged } from "../../../firn-engine/page/time-text.js";

test("the time that has passed explains a tick", () => {
  for (const [before, after, seconds] of [
    ["Stop 12:00:01", "Stop 12:00:02", 0],
    ["Stop 12:00:01", "Stop 12:01:31", 90],
    ["Now 9:30 am", "Now 9:31 am", 1],
    ["Now 11:59 am", "Now 12:00 pm", 1],
    ["Resend in 30s", "Resend in 21s", 8],
    ["Resend (30s)", "Resend (29s)", 1],
    ["4:59 left", "4:49 left", 10],
    ["0:05", "0:25", 20],
    ["just now", "a minute ago", 5],
    ["2 minutes ago", "3 minutes ago", 0],
  ])
    assert.ok(onlyTimeChanged(before, after, seconds), `${before} to ${after}`);
});

test("it explains no other change", () => {
  for (const [before, after, seconds] of [
    ["Book 9:30 am", "Book 9:30 pm", 5],
    ["Book 9:30", "Book 9:45", 15],
    ["Book 9:30", "Book 9:00", 5],
    ["2026-12-27 03:00", "2026-12-28 03:00", 5],
    ["Mon 03:00", "Tue 03:00", 5],
    ["Buy Phone 5s", "Buy Phone 6s", 1],
    ["10:30:00", "11:45:00", 5],
    ["2 minutes ago", "5 hours ago", 5],
    ["5 minutes ago", "just now", 5],
    ["Resend in 30s", "Resend in 5s", 1],
  ])
    assert.ok(!onlyTimeChanged(before, after, seconds), `${before} to ${after}`);
});

test("a text is time-dependent if it has a clock, or names a day around now", () => {
  const now = new Date(2031, 3, 9);
  for (const text of ["now", "Today", "3 days ago", "Apr 9", "April 10, 2031", "2031-04-08", "at 14:05"])
    assert.ok(isTimeDependent(text, now), text);
  for (const text of ["Buy now", "Invoice 9", "2029-11-20", "April report", "Phone 5s"])
    assert.ok(!isTimeDependent(text, now), text);
});
