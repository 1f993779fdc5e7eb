<instance format="XCSP3" type="CSP">
  <variables>
    <var id="hub"> 1..4 </var>
    <var id="a"> 1..4 </var>
    <var id="b"> 1..4 </var>
    <var id="c"> 1..4 </var>
    <var id="d"> 1..4 </var>
    <var id="e"> 1..4 </var>
  </variables>
  <constraints>
    <intension> ne(a,b) </intension>
    <intension> ne(b,c) </intension>
    <intension> ne(c,d) </intension>
    <intension> ne(d,e) </intension>
    <intension> ne(e,a) </intension>
    <intension> ne(hub,a) </intension>
    <intension> ne(hub,b) </intension>
    <intension> ne(hub,c) </intension>
    <intension> ne(hub,d) </intension>
    <intension> ne(hub,e) </intension>
  </constraints>
</instance>
